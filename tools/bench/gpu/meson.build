if with_gpu
  tools_sources += files('pipelines.c', 'section.c', 'wavelets.c')
  tools_sources += custom_target(input: 'filter_bank.comp', output: 'filter_bank.spv.h',
                                 depfile: 'filter_bank.d',
                                 command: compile_shader + ['--vn', 'filter_bank_spv'])
endif
