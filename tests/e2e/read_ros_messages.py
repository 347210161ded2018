"""Decodes pickled (type, CDR) pairs with rosbags, as Humble and Jazzy, and pickles the fields."""

import dataclasses
import pickle
import sys

from rosbags.typesys import Stores, get_typestore


def plain(value):
    if dataclasses.is_dataclass(value):
        return {each.name: plain(getattr(value, each.name)) for each in dataclasses.fields(value)}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if hasattr(value, "dtype"):
        return value.tobytes() if value.dtype == "u1" else value.tolist()
    return value


def read(store, name, message):
    fields = store.deserialize_cdr(message, name)
    # The wire pads a message to whole words.
    again = bytes(store.serialize_cdr(fields, name))
    assert message[4 : len(again)] == again[4:] and len(message) - len(again) < 4
    return {**plain(fields), "hash": store.hash_rihs01(name)}


messages = pickle.load(sys.stdin.buffer)
stores = get_typestore(Stores.ROS2_HUMBLE), get_typestore(Stores.ROS2_JAZZY)
humble, jazzy = ([read(store, *message) for message in messages] for store in stores)
assert humble == jazzy
pickle.dump(jazzy, sys.stdout.buffer)
