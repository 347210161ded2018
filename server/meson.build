server_sources = [
  'archive.c', 'connection.c', 'fan_out.c', 'flow.c', 'hub.c', 'identity.c',
  'lane.c', 'listener.c', 'liveness.c', 'producer.c', 'roster.c', 'server.c', 'session.c',
  'tunnel.c', 'watcher.c',
  'kinect/pairer.c',
]
if freenect.found()
  server_sources += ['kinect/capture.c', 'kinect/device.c', 'kinect/driver.c']
else
  server_sources += 'kinect/absent.c'
endif
if avahi.found()
  server_sources += ['discovery/announce.c', 'discovery/find.c']
else
  server_sources += 'discovery/absent.c'
endif
if websockets.found()
  server_sources += web_assets + [
    'web/endpoint.c', 'web/guard.c', 'web/pictures.c', 'web/routes.c', 'web/status.c',
    'web/visitor.c',
  ]
endif

server_uses = [client, uv, freenect, avahi, websockets]
server_library = static_library('server', server_sources, dependencies: server_uses, kwargs: layer)
server = declare_dependency(link_with: server_library, dependencies: server_uses)
