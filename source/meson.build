source_sources = [
  'capture/capture.c',
  'capture/pairer.c',
  'capture/thread.c',
  'demo/demo.c',
  'demo/models.c',
  'demo/render.c',
  'demo/scene.c',
  'demo/sensor.c',
  'drivers.c',
  'exactness.c',
  'folder/calibration.c',
  'folder/directory.c',
  'folder/dump_index.c',
  'folder/folder.c',
  'folder/frame_times.c',
  'folder/images.c',
  'folder/layout.c',
  'folder/lens_files.c',
  'folder/lines.c',
  'folder/listing.c',
  'folder/metadata.c',
  'folder/metadata_files.c',
  'folder/names.c',
  'folder/numbers.c',
  'folder/plain.c',
  'folder/pose_files.c',
  'folder/read_ahead.c',
  'folder/stated_lens.c',
  'folder/tum_list.c',
  'handover.c',
  'loss.c',
  'kinect/kinect.c',
  'mcap/bag.c',
  'mcap/catalog.c',
  'mcap/chunk.c',
  'mcap/export_reader.c',
  'mcap/mcap.c',
  'mcap/roles.c',
  'mcap/ros_reader.c',
  'mcap/scan.c',
  'mcap/topics.c',
  'options.c',
  'overrides.c',
  'pairing.c',
  'parts/catalog.c',
  'parts/index.c',
  'parts/names.c',
  'parts/parts.c',
  'parts/summary.c',
  'parts/timeline.c',
  'playback.c',
  'realsense/bag.c',
  'realsense/calibration.c',
  'realsense/camera.c',
  'realsense/clock.c',
  'realsense/device.c',
  'realsense/library.c',
  'realsense/profiles.c',
  'realsense/realsense.c',
  'recoder.c',
  'recording/cursor.c',
  'recording/file.c',
  'recording/parts.c',
  'recording/recording.c',
  'recording/survey.c',
  'rig/file.c',
  'rig/load.c',
  'source.c',
  'source_callbacks.c',
  'source_pipeline.c',
  'source_read.c',
  'span.c',
  'stdin.c',
  'tcp/credentials.c',
  'tcp/dialer.c',
  'tcp/known_servers.c',
  'tcp/tcp.c',
  'tcp/uplink.c',
  'waiter.c',
]
source_sources += cyclone.found() ? ['ros2/ros2.c', 'ros2/subscription.c'] : ['ros2/absent.c']
if freenect.found()
  source_sources += ['kinect/camera.c', 'kinect/device.c', 'kinect/driver.c', 'kinect/library.c',
                     'kinect/probe.c']
else
  source_sources += 'kinect/absent.c'
endif

# Without errno to set, a square root is one vector instruction.
demo_kernels = []
foreach level, flags : level_flags
  demo_kernels += static_library('demo-' + level, 'demo/render_kernels.c', kwargs: layer,
                                 c_args: flags + '-fno-math-errno')
endforeach

# The cameras' libraries are loaded when they are used.
source_uses = [io, cc.find_library('dl'), freenect.partial_dependency(compile_args: true, includes: true)]
source_library = static_library('source', source_sources, dependencies: source_uses,
                                link_whole: demo_kernels, kwargs: layer)
# An abandoned search for a host may outlive its source, so the code must stay after dlclose.
sources = declare_dependency(link_with: source_library, dependencies: source_uses,
                             link_args: '-Wl,-z,nodelete')
