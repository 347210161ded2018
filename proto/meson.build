proto_sources = run_command(list_sources, '.', '^$', check: true).stdout().split()

proto_uses = [common]
proto_library = static_library('proto', proto_sources, dependencies: proto_uses, kwargs: layer)
proto = declare_dependency(link_with: proto_library, dependencies: proto_uses)
