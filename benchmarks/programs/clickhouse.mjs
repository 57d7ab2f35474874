// The bare engine: runs the statements in a file on a data directory, and prints the answer.
import { readFileSync } from "node:fs";
import { Session } from "chdb";

const [directory, file] = process.argv.slice(2);
const session = new Session(directory);
process.stdout.write(session.query(readFileSync(file, "utf8"), "JSONEachRow"));
session.close();
