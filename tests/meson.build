# These need only libc, so that they also run under qemu.
kernel_tests = run_command(list_sources, '^kernels/', '^$', check: true).stdout().split()
executable('kernel-tests', kernel_tests, dependencies: common, build_by_default: parts == 'kernels')
if not with_command
  subdir_done()
endif

subdir('programs')

unit_tests = run_command(list_sources, '^unit/', '^$', check: true).stdout().split()
criterion = dependency('criterion', required: get_option('tests'))
if criterion.found()
  executable('unit-tests', unit_tests, dependencies: [tools, scene, criterion],
             build_by_default: false)
endif

fuzzers = run_command(list_sources, '^fuzz/.*_fuzz.c', '^$', check: true).stdout().split()
foreach source : get_option('fuzzers') ? fuzzers : []
  executable(fs.stem(source), source, dependencies: server, link_args: '-fsanitize=fuzzer')
endforeach
