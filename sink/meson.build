sink_sources = [
  'backlog.c',
  'export/export.c',
  'export/fakenect.c',
  'export/fidelity.c',
  'export/files.c',
  'export/folder.c',
  'export/manifest.c',
  'export/mcap.c',
  'export/mcap_file.c',
  'export/ply.c',
  'export/png.c',
  'export/raw.c',
  'export/session.c',
  'export/tum.c',
  'importer.c',
  'options.c',
  'recorder/options.c',
  'recorder/part_folder.c',
  'recorder/recorder.c',
  'recorder/spool.c',
  'sink.c',
  'sinks.c',
  'transfer.c',
]
sink_sources += cyclone.found() ? ['ros2/cloud.c', 'ros2/ros2.c', 'ros2/stream.c'] : ['ros2/absent.c']

sink_uses = [sources]
sink_library = static_library('sink', sink_sources, dependencies: sink_uses, kwargs: layer)
sink = declare_dependency(link_with: sink_library, dependencies: sink_uses)
