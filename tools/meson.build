tools_sources = run_command(list_sources, '.', '^(main|viewer_main).c', check: true).stdout().split()

tools_uses = [server, zstd, fftw]
tools_library = static_library('tools', tools_sources, dependencies: tools_uses, kwargs: layer)
tools = declare_dependency(link_with: tools_library, dependencies: tools_uses)
