"""Copies a bag with rosbags, decoding and encoding each message, into a rosbag2 folder."""

import sys
from pathlib import Path

from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

types = get_typestore(Stores.ROS2_JAZZY)
writer = Writer(sys.argv[2], version=9, storage_plugin=StoragePlugin.MCAP)
writer.set_compression(CompressionMode[sys.argv[3]], CompressionFormat.ZSTD)
with Reader(Path(sys.argv[1])) as reader, writer:
    copies = {
        each.id: writer.add_connection(each.topic, each.msgtype, typestore=types)
        for each in reader.connections
    }
    for connection, time, data in reader.messages():
        message = types.deserialize_cdr(data, connection.msgtype)
        writer.write(copies[connection.id], time, types.serialize_cdr(message, connection.msgtype))
