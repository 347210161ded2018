source_sources = [
  'demo/demo.c',
  'demo/render.c',
  'demo/scene.c',
  'demo/sensor.c',
  'folder/calibration.c',
  'folder/directory.c',
  'folder/dump_index.c',
  'folder/folder.c',
  'folder/frame_times.c',
  'folder/layout.c',
  'folder/lines.c',
  'folder/listing.c',
  'folder/names.c',
  'folder/plain.c',
  'folder/read_ahead.c',
  'folder/tum_list.c',
  'handover.c',
  'pairing.c',
  'playback.c',
  'recoder.c',
  'recording/cursor.c',
  'recording/file.c',
  'recording/recording.c',
  'source.c',
  'source_callbacks.c',
  'source_name.c',
  'source_pipeline.c',
  'source_read.c',
  'tcp/credentials.c',
  'tcp/dialer.c',
  'tcp/known_servers.c',
  'tcp/tcp.c',
  'tcp/uplink.c',
]

# Without errno to set, a square root is one vector instruction.
demo_kernels = []
foreach level, flags : level_flags
  demo_kernels += static_library('demo-' + level, 'demo/render_kernels.c', kwargs: layer,
                                 c_args: flags + '-fno-math-errno')
endforeach

source_uses = [io]
source_library = static_library('source', source_sources, dependencies: source_uses,
                                link_whole: demo_kernels, kwargs: layer)
# An abandoned search for a host may outlive its source, so the code must stay after dlclose.
sources = declare_dependency(link_with: source_library, dependencies: source_uses,
                             link_args: '-Wl,-z,nodelete')

subdir('kinect')
