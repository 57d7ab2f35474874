import { PassThrough } from "node:stream";
import { type Connector, KILLED } from "./connector.ts";
import { linesOf } from "./protocol.ts";

type Script = (call: {
  files: { config?: object; catalog?: object; state?: object[] };
  input: AsyncIterable<string>;
  /** Text goes out as it is. */
  send(message: object | string): void;
}) => unknown;

/** A connector that runs in this process. A script that answers with a number gives that exit code. */
export function scripted(scripts: Record<string, Script>): Connector {
  const passes: Script = ({ send }) => send({ type: "CONNECTION_STATUS", connectionStatus: { status: "SUCCEEDED" } });
  return async (command, texts) => {
    const [stdin, stdout] = [new PassThrough(), new PassThrough()];
    const files = Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, text && JSON.parse(text)]));
    const send = (message: object | string): void => {
      if (stdout.writable) stdout.write(`${typeof message === "string" ? message : JSON.stringify(message)}\n`);
    };
    let kill: () => Promise<void>;
    const exitCode = new Promise<number>((resolve, reject) => {
      kill = async () => resolve(KILLED);
      Promise.resolve({ check: passes, ...scripts }[command]({ files, input: linesOf(stdin), send })).then(
        (code) => resolve(typeof code === "number" ? code : 0),
        reject,
      );
    }).finally(() => {
      stdout.end();
      stdin.destroy();
    });
    return { stdin, stdout, stderr: new PassThrough().end(), exitCode, kill };
  };
}
