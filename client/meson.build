client_sources = run_command(list_sources, '.', '^(viewer|web|python|freenect)/', check: true).stdout().split()

client_uses = [proto, uv, openssl, jansson, png]
client_library = static_library('client', client_sources, dependencies: client_uses, kwargs: layer)
client = declare_dependency(link_with: client_library, dependencies: client_uses)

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
