server_sources = run_command(list_sources, '.', '^web/|^kinect/(device|capture|driver)', check: true).stdout().split()
if freenect.found()
  server_sources += run_command(list_sources, '^kinect/(device|capture|driver)', check: true).stdout().split()
endif
if websockets.found()
  server_sources += run_command(list_sources, '^web/', check: true).stdout().split()
  server_sources += web_assets
endif

server_uses = [client, freenect, avahi, websockets, cc.find_library('dl', required: false)]
server_headers = []
foreach used : server_uses
  server_headers += used.partial_dependency(compile_args: true, includes: true)
endforeach
server = declare_dependency(
  link_whole: static_library('server', server_sources, dependencies: server_headers,
                             gnu_symbol_visibility: 'hidden'),
  dependencies: server_uses,
)
