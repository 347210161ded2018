server_sources = run_command(list_sources, '.', '^web/|^kinect/(device|capture|driver|absent)', check: true).stdout().split()
if freenect.found()
  server_sources += run_command(list_sources, '^kinect/(device|capture|driver)', '^$', check: true).stdout().split()
else
  server_sources += 'kinect/absent.c'
endif
if websockets.found()
  server_sources += web_assets + run_command(list_sources, '^web/', '^$', check: true).stdout().split()
endif

server_uses = [client, freenect, avahi, websockets]
server_library = static_library('server', server_sources, dependencies: server_uses, kwargs: layer)
server = declare_dependency(link_with: server_library, dependencies: server_uses)
