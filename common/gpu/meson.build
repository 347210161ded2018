# Only the headers are needed to build: the loader is opened at run time, when a GPU is asked for.
gpu_wanted = get_option('gpu').disable_auto_if(not with_command)
glslang = find_program('glslangValidator', required: gpu_wanted, native: true)
with_gpu = glslang.found() and cc.has_header_symbol(
  'vulkan/vulkan_core.h', 'VK_API_VERSION_1_2', required: gpu_wanted)
gpu = declare_dependency(dependencies: common)
if not with_gpu
  subdir_done()
endif

compile_shader = [glslang, '--quiet', '--target-env', 'vulkan1.2', '-I' + meson.project_source_root(),
                  '--depfile', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@']
gpu_sources = files('dwt.c', 'gpu.c', 'job.c', 'median.c', 'memory.c', 'pipelines.c', 'rle.c',
                    'transfer.c', 'wavelet.c')
foreach name : ['color', 'depth', 'lifting', 'median', 'quantiser', 'rle_decode', 'rle_encode']
  gpu_sources += custom_target(input: 'shaders' / name + '.comp', output: name + '.spv.h',
                               depfile: name + '.d', command: compile_shader + ['--vn', name + '_spv'])
endforeach

gpu_uses = [common, cc.find_library('dl', required: false)]
gpu = declare_dependency(
  link_with: static_library('gpu', gpu_sources, dependencies: gpu_uses, kwargs: layer),
  dependencies: gpu_uses,
)
