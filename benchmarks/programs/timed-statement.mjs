// The bare engine: runs one statement, and prints its answer and then, on a last line, the seconds that it took.
import { Session } from "chdb";

const [directory, config, sql] = process.argv.slice(2);
const session = new Session(directory, { connectionArgs: [`--config-file=${config}`] });
const start = performance.now();
const answer = session.query(sql, "TSV");
console.log(`${answer}${(performance.now() - start) / 1000}`);
session.close();
