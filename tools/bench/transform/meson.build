# Transforms that only the benchmarks and the kernel tests use.
bench_kernels = []
foreach level, flags : level_flags
  bench_kernels += static_library('bench-kernels-' + level, 'dct_double_kernels.c', 'row_kernels.c',
                                  kwargs: layer, c_args: flags)
endforeach
bench_transforms = declare_dependency(
  link_with: static_library('bench-transforms', 'dct_double.c', 'filter_bank.c', 'wavelet_image.c',
                            link_whole: bench_kernels, kwargs: layer),
  dependencies: common,
)
