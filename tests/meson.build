# These need only libc, so that they also run under qemu.
executable('kernel-tests', run_command(list_sources, '^kernels/', check: true).stdout().split(),
           dependencies: common, build_by_default: parts == 'kernels')

if with_command
  if fs.exists('programs/meson.build')
    subdir('programs')
  endif

  criterion = dependency('criterion', required: get_option('tests'))
  if criterion.found()
    executable('unit-tests', run_command(list_sources, '^unit/', check: true).stdout().split(),
               dependencies: [tools, scene, criterion], build_by_default: false)
  endif

  if get_option('fuzzers')
    foreach source : run_command(list_sources, '^fuzz/.*_fuzz.c', check: true).stdout().split()
      executable(fs.stem(source), source, dependencies: server, link_args: '-fsanitize=fuzzer')
    endforeach
  endif
endif
