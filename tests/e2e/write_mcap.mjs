// Writes an MCAP file to the standard output with Foxglove's library. The standard input is JSON:
// the writer's options, a compression, and messages as [topic, type, log time, bytes in base64].
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { McapWriter, TempBuffer } from "@mcap/core";

const { options, compression, messages } = JSON.parse(readFileSync(0, "utf8"));
const compressChunk = (input) => ({
  compression,
  compressedData: execFileSync(compression, ["-c"], { input }),
});

const writable = new TempBuffer();
const writer = new McapWriter({ writable, ...options, ...(compression && { compressChunk }) });
await writer.start({ profile: "ros2", library: "a test" });
const channels = new Map();
for (const [topic, name, time, bytes] of messages) {
  if (!channels.has(topic)) {
    const schema = { name, encoding: "ros2msg", data: new Uint8Array() };
    const schemaId = await writer.registerSchema(schema);
    const channel = { topic, schemaId, messageEncoding: "cdr", metadata: new Map() };
    channels.set(topic, await writer.registerChannel(channel));
  }
  await writer.addMessage({
    channelId: channels.get(topic),
    sequence: 0,
    logTime: BigInt(time),
    publishTime: BigInt(time),
    data: Buffer.from(bytes, "base64"),
  });
}
await writer.end();
process.stdout.write(writable.get());
