client_sources = [
  'camera_file.c', 'frame_table.c', 'handover.c', 'image_file.c', 'pack.c', 'pairing.c',
  'playback.c', 'recoder.c', 'recording.c', 'source.c', 'source_callbacks.c', 'source_name.c',
  'source_pipeline.c', 'source_read.c', 'whole_file.c',
  'demo/demo.c', 'demo/render.c', 'demo/scene.c', 'demo/sensor.c',
  'folder/calibration.c', 'folder/directory.c', 'folder/dump_index.c', 'folder/folder.c',
  'folder/frame_times.c', 'folder/layout.c', 'folder/lines.c', 'folder/listing.c',
  'folder/names.c', 'folder/plain.c', 'folder/read_ahead.c', 'folder/tum_list.c',
  'image_file/jpeg.c', 'image_file/png.c', 'image_file/pnm.c',
  'net/address.c', 'net/channel.c', 'net/config_folder.c', 'net/credentials.c', 'net/dialer.c',
  'net/known_servers.c', 'net/link.c', 'net/tcp.c', 'net/token.c', 'net/uplink.c',
]

# Without errno to set, a square root is one vector instruction.
client_kernels = []
foreach level, flags : level_flags
  client_kernels += static_library('demo-' + level, 'demo/render_kernels.c', kwargs: layer,
                                   c_args: flags + '-fno-math-errno')
endforeach

client_uses = [proto, openssl, jansson, png]
client_library = static_library('client', client_sources, dependencies: client_uses,
                                link_whole: client_kernels, kwargs: layer)
# An abandoned search for a host may outlive its source, so the code must stay after dlclose.
client = declare_dependency(link_with: client_library, dependencies: client_uses,
                            link_args: '-Wl,-z,nodelete')

libdepthwire = shared_library('depthwire', link_whole: [client_library, common_library],
                              dependencies: client, version: meson.project_version(),
                              install: with_command)
subdir('python')

web_assets = []
if with_command
  subdir('freenect')
  subdir('viewer/scene')
  if websockets.found()
    subdir('web')
  endif
endif
if web_assets.length() == 0
  websockets = absent
endif
