proto_sources = run_command(list_sources, '.', '^$', check: true).stdout().split()

proto_uses = [common]
proto = declare_dependency(
  link_whole: static_library('proto', proto_sources, dependencies: proto_uses,
                             gnu_symbol_visibility: 'hidden'),
  dependencies: proto_uses,
)
