proto_sources = [
  'control.c', 'conversation.c', 'crc32.c', 'fields.c', 'message.c', 'output_file.c', 'parser.c',
  'receiver.c', 'recorder.c', 'stream_messages.c',
  'recording/cursor.c', 'recording/file.c', 'recording/mark.c', 'recording/spool.c',
]

proto_uses = [common]
proto_library = static_library('proto', proto_sources, dependencies: proto_uses, kwargs: layer)
proto = declare_dependency(link_with: proto_library, dependencies: proto_uses)
