common_sources = run_command(list_sources, '.', '_kernels.c|codec/(lz4|zlib|jpeg|vp8)', check: true).stdout().split()
foreach name, library : {'lz4': lz4, 'zlib': deflate, 'jpeg': turbojpeg, 'vp8': vpx}
  if library.found()
    common_sources += 'codec' / name + '.c'
  endif
endforeach

# Each of these is compiled once for every level: see simd/cpu.h.
kernel_sources = run_command(list_sources, '_kernels.c', '^$', check: true).stdout().split()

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
  kernels += static_library('kernels-' + level, kernel_sources, kwargs: layer,
                            c_args: flags + ['-DDW_ISA=' + level, '-DDW_ISA_' + level.to_upper()])
endforeach

common_uses = system + [lz4, deflate, turbojpeg, vpx]
common_library = static_library('common', common_sources, dependencies: common_uses,
                                link_whole: kernels, kwargs: layer)
common = declare_dependency(link_with: common_library, dependencies: common_uses,
                            include_directories: includes)
