common_sources = [
  'base/buffer.c',
  'base/clock.c',
  'base/error.c',
  'base/options.c',
  'base/queue.c',
  'base/text.c',
  'base/thread.c',
  'base/workers.c',
  'codec/codecs.c',
  'codec/jpeg_bands.c',
  'codec/native/band.c',
  'codec/native/bands.c',
  'codec/native/cdfs.c',
  'codec/native/color.c',
  'codec/native/corrections.c',
  'codec/native/decode.c',
  'codec/native/encode.c',
  'codec/native/gradient_fit.c',
  'codec/native/learn.c',
  'codec/native/levels.c',
  'codec/native/masks.c',
  'codec/native/mosaic.c',
  'codec/native/native.c',
  'codec/native/palette.c',
  'codec/native/rans.c',
  'codec/native/sections.c',
  'codec/native/seeds.c',
  'codec/native/skewed.c',
  'codec/native/sparse.c',
  'codec/native/surface.c',
  'codec/native/surface_encode.c',
  'codec/native/survey.c',
  'codec/native/tokens.c',
  'codec/native/yuv_fit.c',
  'codec/none.c',
  'codec/rle.c',
  'codec/runs.c',
  'codec/sliced.c',
  'filter/bound.c',
  'filter/chain.c',
  'filter/dct.c',
  'filter/device.c',
  'filter/dither.c',
  'filter/dwt.c',
  'filter/median.c',
  'filter/residence.c',
  'filter/stages.c',
  'filter/transform_stage.c',
  'filter/within.c',
  'filter/within_levels.c',
  'filter/within_motion.c',
  'geometry/calibration.c',
  'geometry/geometry.c',
  'geometry/kinect.c',
  'geometry/kinect_registration.c',
  'geometry/ply.c',
  'geometry/pose.c',
  'geometry/rays.c',
  'geometry/registration.c',
  'geometry/views.c',
  'image/demosaic.c',
  'image/image.c',
  'image/slices.c',
  'image/yuyv.c',
  'pipeline/coder.c',
  'pipeline/decoder.c',
  'pipeline/encoder.c',
  'pipeline/profile.c',
  'simd/cpu.c',
  'transform/diffusion.c',
  'transform/wavelet.c',
]
foreach name, library : {'lz4': lz4, 'zlib': deflate, 'jpeg': turbojpeg, 'vp8': vpx}
  if library.found()
    common_sources += 'codec' / name + '.c'
  endif
endforeach

# Each of these is compiled once for every level: see simd/cpu.h.
kernel_sources = [
  'codec/delta_kernels.c',
  'codec/native/changes_kernels.c',
  'codec/native/contour_kernels.c',
  'codec/native/dense_kernels.c',
  'codec/native/gradient_kernels.c',
  'codec/native/learn_kernels.c',
  'codec/native/list_kernels.c',
  'codec/native/packed_kernels.c',
  'codec/native/rgb_kernels.c',
  'codec/native/skewed_kernels.c',
  'codec/native/wavefront_kernels.c',
  'codec/runs_kernels.c',
  'codec/yuv_kernels.c',
  'filter/color_kernels.c',
  'filter/depth_kernels.c',
  'filter/median_kernels.c',
  'filter/quantiser_kernels.c',
  'filter/within_kernels.c',
  'geometry/geometry_kernels.c',
  'geometry/lens_kernels.c',
  'geometry/registration_kernels.c',
  'image/demosaic_kernels.c',
  'image/import_kernels.c',
  'image/yuyv_kernels.c',
  'transform/dct_float_kernels.c',
  'transform/diffusion_kernels.c',
  'transform/wavelet_kernels.c',
]

levels = {'scalar': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mpopcnt']
  # Or gcc 12 builds constant vectors from integers, again and again, inside the loops.
  avx2 += cc.get_supported_arguments('-mtune-ctrl=^inter_unit_moves_to_vec')
  avx512 = ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vbmi', '-mavx512vbmi2']
  levels += {'avx2': avx2, 'avx512': avx2 + avx512}
elif host_machine.cpu_family() == 'aarch64'
  levels += {'neon': []}
endif

kernels = []
level_flags = {}
foreach level, flags : levels
  level_flags += {level: flags + ['-DDW_ISA=' + level, '-DDW_ISA_' + level.to_upper()]}
  kernels += static_library('kernels-' + level, kernel_sources, kwargs: layer,
                            c_args: level_flags[level])
endforeach

common_uses = system + [lz4, deflate, turbojpeg, vpx]
common_library = static_library('common', common_sources, dependencies: common_uses,
                                link_whole: kernels, kwargs: layer)
common = declare_dependency(link_with: common_library, dependencies: common_uses,
                            include_directories: includes)

subdir('gpu')
