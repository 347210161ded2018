server_sources = [
  'fanout/fan_out.c',
  'fanout/flow.c',
  'fanout/hub.c',
  'fanout/lane.c',
  'fanout/producer.c',
  'fanout/roster.c',
  'server.c',
  'session.c',
  'transport/connection.c',
  'transport/identity.c',
  'transport/listener.c',
  'transport/liveness.c',
  'transport/tunnel.c',
  'transport/watcher.c',
]
if avahi.found()
  server_sources += ['discovery/announce.c', 'discovery/find.c']
else
  server_sources += 'discovery/absent.c'
endif
if websockets.found()
  server_sources += web_assets + [
    'http/endpoint.c', 'http/guard.c', 'http/pictures.c', 'http/routes.c', 'http/status.c',
    'http/visitor.c',
  ]
endif

server_uses = [sink, uv, avahi, websockets]
server_library = static_library('server', server_sources, dependencies: server_uses, kwargs: layer)
server = declare_dependency(link_with: server_library, dependencies: server_uses)
