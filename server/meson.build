server_sources = [
  'fanout/fanout.c',
  'fanout/flow.c',
  'fanout/grant.c',
  'fanout/job.c',
  'fanout/keys.c',
  'fanout/negotiate.c',
  'fanout/outbox.c',
  'fanout/schedule.c',
  'fanout/subscriber.c',
  'fanout/worker.c',
  'http/origins.c',
  'server.c',
  'server_sink.c',
  'service.c',
  'session.c',
  'timeline.c',
  'transport/connection.c',
  'transport/identity.c',
  'transport/listener.c',
  'transport/liveness.c',
  'transport/socket.c',
  'transport/tunnel.c',
]
if websockets.found()
  server_sources += web_assets + [
    'http/client.c', 'http/depth_painter.c', 'http/endpoint.c', 'http/guard.c',
    'http/picture_feed.c', 'http/pictures.c', 'http/query.c', 'http/routes.c', 'http/status.c',
  ]
else
  server_sources += 'http/absent.c'
endif
if avahi.found()
  server_sources += ['discovery/announce.c', 'discovery/avahi.c', 'discovery/find.c']
else
  server_sources += 'discovery/absent.c'
endif

server_uses = [sink, uv, websockets, avahi.partial_dependency(compile_args: true, includes: true)]
server_library = static_library('server', server_sources, dependencies: server_uses, kwargs: layer)
server = declare_dependency(link_with: server_library, dependencies: server_uses)
