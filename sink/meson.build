sink_sources = [
  'recorder/recorder.c',
  'recorder/source_record.c',
  'recorder/spool.c',
]

sink_uses = [sources]
sink_library = static_library('sink', sink_sources, dependencies: sink_uses, kwargs: layer)
sink = declare_dependency(link_with: sink_library, dependencies: sink_uses)
