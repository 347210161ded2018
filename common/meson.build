kernel_sources = run_command(list_sources, '_kernels.c', check: true).stdout().split()
common_sources = run_command(list_sources, '.', '_kernels.c|codec/(lz4|zlib|jpeg|vp8)', check: true).stdout().split()
foreach name, library : {'lz4': lz4, 'zlib': deflate, 'jpeg': turbojpeg, 'vp8': vpx}
  if library.found()
    common_sources += run_command(list_sources, 'codec/' + name, check: true).stdout().split()
  endif
endforeach

# The scalar level is the reference that the others are tested against, and the fallback.
levels = {'scalar': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mpopcnt']
  avx512 = ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vbmi', '-mavx512vbmi2']
  levels += {'avx2': avx2, 'avx512': avx2 + avx512}
elif host_machine.cpu_family() == 'aarch64'
  levels += {'neon': []}
endif

kernels = []
foreach level, flags : levels
  kernels += static_library(
    'kernels-' + level, kernel_sources,
    c_args: flags + ['-DDW_ISA=' + level, '-DDW_ISA_' + level.to_upper()],
    include_directories: includes, gnu_symbol_visibility: 'hidden',
  )
endforeach

common_uses = system + [lz4, deflate, turbojpeg, vpx]
common = declare_dependency(
  link_whole: kernels + static_library('common', common_sources, dependencies: common_uses,
                                       include_directories: includes,
                                       gnu_symbol_visibility: 'hidden'),
  include_directories: includes,
  dependencies: common_uses,
)
