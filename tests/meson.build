reference = [
  'reference/contour.c',
  'reference/dense.c',
  'reference/depth.c',
  'reference/entropy.c',
  'reference/gradient.c',
  'reference/mosaic.c',
  'reference/packed.c',
  'reference/packet.c',
  'reference/skewed.c',
  'reference/sparse.c',
]

# These need only libc, so that they also run under qemu.
kernel_tests = [
  'kernels/carried_form_test.c',
  'kernels/demosaic_test.c',
  'kernels/geometry_test.c',
  'kernels/main.c',
  'kernels/median_test.c',
  'kernels/native_golden_test.c',
  'kernels/native_surface_test.c',
  'kernels/native_test.c',
  'kernels/runs_test.c',
  'kernels/sparse_test.c',
  'kernels/stage_rig.c',
  'kernels/transform_stage_test.c',
  'kernels/transform_test.c',
  'kernels/within_test.c',
  'kernels/yuv_test.c',
  'kernels/yuyv_test.c',
]
executable('kernel-tests', kernel_tests, reference, dependencies: [bench_transforms, common],
           build_by_default: parts == 'kernels')
if not with_command
  subdir_done()
endif

subdir('programs')

# The tests of the kernels that a browser runs. They are built as the page's are, but with encoders.
if is_variable('to_wasm')
  wasm_tests = files(
    'kernels/demosaic_test.c', 'kernels/geometry_test.c', 'kernels/native_golden_test.c',
    'kernels/native_surface_test.c', 'kernels/native_test.c', 'kernels/sparse_test.c',
    'kernels/wasm_crc32_test.c', 'kernels/wasm_main.c', 'kernels/yuyv_test.c',
  )
  custom_target(
    output: 'kernel-tests.wasm',
    input: [to_wasm.process(wasm_fast, extra_args: '-O3', preserve_path_from: root),
            to_wasm.process(wasm_small, extra_args: '-Oz', preserve_path_from: root),
            to_wasm.process(wasm_tests, extra_args: '-O1')],
    command: [clang, wasm_link, '-Wl,--allow-undefined,--export=run_test', '@INPUT@', '-o', '@OUTPUT@'],
  )
endif

unit_tests = [
  'unit/bound_test.c',
  'unit/channel_test.c',
  'unit/conversation_test.c',
  'unit/doctor_test.c',
  'unit/flow_test.c',
  'unit/image_file_test.c',
  'unit/link_test.c',
  'unit/matcher_test.c',
  'unit/options_test.c',
  'unit/pack_test.c',
  'unit/pairing_test.c',
  'unit/queue_test.c',
  'unit/recording_test.c',
  'unit/ros_test.c',
  'unit/scene_test.c',
  'unit/server_test.c',
  'unit/simple_codecs_test.c',
  'unit/sink_test.c',
  'unit/source_test.c',
  'unit/stream_test.c',
  'unit/workers_test.c',
]
criterion = dependency('criterion', required: get_option('tests'))
if criterion.found()
  executable('unit-tests', unit_tests, dependencies: [tools, scene, criterion],
             build_by_default: false)
endif

fuzzers = [
  'fuzz/carried_form_fuzz.c',
  'fuzz/chain_fuzz.c',
  'fuzz/folder_fuzz.c',
  'fuzz/folder_text_fuzz.c',
  'fuzz/image_file_fuzz.c',
  'fuzz/jpeg_bands_fuzz.c',
  'fuzz/link_fuzz.c',
  'fuzz/metadata_fuzz.c',
  'fuzz/manifest_fuzz.c',
  'fuzz/mcap_fuzz.c',
  'fuzz/native_decode_fuzz.c',
  'fuzz/native_round_trip_fuzz.c',
  'fuzz/options_fuzz.c',
  'fuzz/origins_fuzz.c',
  'fuzz/pack_fuzz.c',
  'fuzz/part_index_fuzz.c',
  'fuzz/receiver_fuzz.c',
  'fuzz/recording_fuzz.c',
  'fuzz/rig_file_fuzz.c',
  'fuzz/ros_messages_fuzz.c',
  'fuzz/session_fuzz.c',
  'fuzz/simple_decode_fuzz.c',
  'fuzz/simple_round_trip_fuzz.c',
]
if get_option('fuzzers')
  fuzzing = static_library('fuzzing', 'fuzz/seeds.c', 'fuzz/stored.c', reference,
                           dependencies: server)
  foreach source : fuzzers
    executable(fs.stem(source), source, link_with: fuzzing, dependencies: server,
               link_args: '-fsanitize=fuzzer')
  endforeach
endif
