client_sources = run_command(list_sources, '.', '^(viewer|web|python|freenect)/', check: true).stdout().split()

client_uses = [proto, uv, openssl, jansson, png]
client_headers = []
foreach used : client_uses
  client_headers += used.partial_dependency(compile_args: true, includes: true)
endforeach
client = declare_dependency(
  link_whole: static_library('client', client_sources, dependencies: client_headers,
                             gnu_symbol_visibility: 'hidden'),
  dependencies: client_uses,
)

libdepthwire = shared_library('depthwire', dependencies: client, version: meson.project_version(),
                              install: with_command)

scene = absent
web_assets = []
if with_command and fs.exists('viewer/scene/meson.build')
  subdir('viewer/scene')
endif
if websockets.found() and fs.exists('web/meson.build')
  subdir('web')
endif
