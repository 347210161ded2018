// Prints, as JSON, what Foxglove's libraries find in an MCAP file of ROS 2 messages: once read
// from start to end, and once through its index. Pixels are replaced by their SHA-256.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { execFileSync } from "node:child_process";
import { McapIndexedReader, McapStreamReader } from "@mcap/core";
import rosmsg from "@foxglove/rosmsg";
import serialization from "@foxglove/rosmsg2-serialization";

const file = readFileSync(process.argv[2]);

const decompressHandlers = {
  zstd: (input, size) => execFileSync("zstd", ["-d"], { input, maxBuffer: Number(size) }),
};

const stream = new McapStreamReader({ validateCrcs: true, decompressHandlers });
stream.append(file);
let streamed = 0;
for (let record; (record = stream.nextRecord());) streamed += record.type === "Message";

const indexed = await McapIndexedReader.Initialize({
  decompressHandlers,
  readable: {
    size: async () => BigInt(file.length),
    read: async (offset, size) => file.subarray(Number(offset), Number(offset + size)),
  },
});
const messages = [];
for await (const { channelId, logTime, data } of indexed.readMessages({ validateCrcs: true })) {
  const channel = indexed.channelsById.get(channelId);
  const schema = indexed.schemasById.get(channel.schemaId);
  const definitions = rosmsg.parse(new TextDecoder().decode(schema.data), { ros2: true });
  const message = new serialization.MessageReader(definitions).readMessage(data);
  if (message.data) message.data = createHash("sha256").update(message.data).digest("hex");
  const qos = channel.metadata.get("offered_qos_profiles");
  messages.push({ topic: channel.topic, type: schema.name, qos, time: `${logTime}`, ...message });
}

const report = {
  profile: indexed.header.profile,
  complete: stream.done(),
  counts: [streamed, Number(indexed.statistics.messageCount)],
  messages,
};
console.log(JSON.stringify(report, (_, value) => (ArrayBuffer.isView(value) ? [...value] : value)));
