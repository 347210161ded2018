proto_sources = [
  'control.c',
  'conversation.c',
  'crc32.c',
  'fields.c',
  'message.c',
  'pack.c',
  'parser.c',
  'receiver.c',
  'reconnect.c',
  'recording/mark.c',
  'stream_messages.c',
]

proto_uses = [common]
proto_library = static_library('proto', proto_sources, dependencies: proto_uses, kwargs: layer)
proto = declare_dependency(link_with: proto_library, dependencies: proto_uses)
