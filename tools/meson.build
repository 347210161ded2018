tools_sources = run_command(list_sources, '.', '^(main|viewer_main).c', check: true).stdout().split()

tools_uses = [server, zstd, fftw]
tools_headers = []
foreach used : tools_uses
  tools_headers += used.partial_dependency(compile_args: true, includes: true)
endforeach
tools = declare_dependency(
  link_whole: static_library('tools', tools_sources, dependencies: tools_headers,
                             gnu_symbol_visibility: 'hidden'),
  dependencies: tools_uses,
)
