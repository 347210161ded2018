proto_sources = run_command(list_sources, '.', '^$', check: true).stdout().split()

proto_uses = [common]
proto_headers = []
foreach used : proto_uses
  proto_headers += used.partial_dependency(compile_args: true, includes: true)
endforeach
proto = declare_dependency(
  link_whole: static_library('proto', proto_sources, dependencies: proto_headers,
                             gnu_symbol_visibility: 'hidden'),
  dependencies: proto_uses,
)
