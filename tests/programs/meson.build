# Programs such as users write, for the end-to-end tests and the benchmark of the interfaces.
executable('read-source', 'read_source.c', include_directories: includes, link_with: libdepthwire)
executable('time-replay', 'time_replay.c', include_directories: includes, link_with: libdepthwire)
executable('server-churn', 'server_churn.c', dependencies: server)

# This one is linked with the real libfreenect, and knows nothing of depthwire.
freenect_sync = cc.find_library('freenect_sync', required: false)
if freenect_headers.found() and freenect_sync.found()
  executable('freenect-probe', 'freenect_probe.c',
             dependencies: [freenect_headers, freenect_sync, system])
endif

if with_gpu
  executable('gpu-equality', 'gpu_equality.c', dependencies: gpu)
  # A Vulkan loader that passes calls on to the real one, and fails those that a test asks it to.
  shared_module('failing-vulkan', 'failing_vulkan.c', dependencies: gpu_uses[1], name_prefix: '')
endif

# Another implementation of DDS. It is only a peer, so it is neither optimised nor sanitized.
cxx = find_program('g++', required: false)
if cyclone.found() and cxx.found() and cc.find_library('fastrtps', required: false).found()
  custom_target(input: 'fast_dds_peer.cpp', output: 'fast-dds-peer', build_by_default: true,
                command: [cxx, '@INPUT@', '-o', '@OUTPUT@', '-lfastrtps', '-lfastcdr'])
endif
