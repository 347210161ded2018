# The browser viewer. `web_assets` stays empty if WebAssembly cannot be built here.
clang = find_program('clang', required: get_option('web'), native: true)
wasm_target = ['--target=wasm32-wasi', '--sysroot=/usr', '-msimd128', '-mbulk-memory', '-msign-ext',
               '-mnontrapping-fptoint', '-matomics', '-mmutable-globals']
# Without the compiler's runtime, which Ubuntu 22.04 lacks: see wasm/platform.c.
wasm_link = wasm_target + ['-mexec-model=reactor', '-nodefaultlibs', '-lc', '-Wl,--strip-all',
                           '-Wl,--compress-relocations']
# Threads share the memory, which wasm.js makes. wasi-libc is not built for that, so the linker would
# object; but a helper's tasks call nothing in it that keeps state.
wasm_link += ['-Wl,--import-memory,--shared-memory,--max-memory=1073741824,--no-check-features']
if not clang.found() or get_option('web').disabled()
  subdir_done()
endif
if run_command(clang, wasm_link, '-include', 'stdio.h', '-x', 'c', '/dev/null',
               '-o', meson.current_build_dir() / 'probe.wasm', check: false).returncode() != 0
  problem = 'the browser viewer needs lld and wasi-libc'
  assert(not get_option('web').enabled(), problem)
  warning(problem)
  subdir_done()
endif

root = meson.project_source_root()
wasm_compile = wasm_target + [
  '-std=c11', '-Wall', '-Wno-pass-failed', '-D_GNU_SOURCE', '-DDW_ISA=wasm', '-DDW_ISA_WASM', '-ffp-contract=off',
  '-I' + meson.current_source_dir() / 'wasm', '-I' + root, '-I' + root / 'include',
  '-I' + meson.project_build_root(), '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@',
]
# Strength reduction turns the constant offsets of loads into instructions.
wasm_compile += ['-mllvm', '-disable-lsr']
ccache = find_program('ccache', required: false, native: true)
to_wasm = generator(ccache.found() ? ccache : clang, output: '@BASENAME@.o', depfile: '@BASENAME@.d',
                    arguments: [ccache.found() ? clang.full_path() : [], wasm_compile, '@EXTRA_ARGS@'],
                    depends: scene_shaders)

# All of common/, but for what wasm/ replaces and what the page's profiles do not use. What touches
# every pixel is built for speed, and the rest for size.
wasm_fast = files('wasm/platform.c')
wasm_small = files('wasm/codecs.c', 'wasm/workers.c')
page_filters = ['bound', 'chain', 'device', 'median', 'residence', 'within']
foreach source : common_sources + kernel_sources
  replaced = fs.stem(source) in [
    'clock', 'cpu', 'queue', 'thread', 'workers', 'jpeg', 'jpeg_bands', 'vp8', 'lz4', 'zlib', 'rle',
    'runs', 'runs_kernels', 'sliced', 'delta_kernels',
  ]
  filter = source.startswith('filter/') or source.startswith('transform/')
  if replaced or (filter and fs.stem(source).split('_')[0] not in page_filters)
    continue
  elif source in kernel_sources and not filter
    wasm_fast += files(root / 'common' / source)
  else
    wasm_small += files(root / 'common' / source)
  endif
endforeach
foreach name : ['fields', 'message', 'parser', 'receiver', 'stream_messages']
  wasm_small += files(root / 'proto' / name + '.c')
endforeach
wasm_decoders = [
  to_wasm.process(wasm_fast, extra_args: ['-O3', '-DDW_DECODING_ONLY'], preserve_path_from: root),
  to_wasm.process(wasm_small, extra_args: ['-Oz', '-DDW_DECODING_ONLY'], preserve_path_from: root),
]
wasm_viewer = to_wasm.process(
  scene_sources, files('wasm/handover.c', 'wasm/page.c', 'wasm/stream.c'),
  files('../../proto/control.c', '../../proto/conversation.c', '../../proto/reconnect.c'),
  extra_args: '-Oz', preserve_path_from: root,
)

wasm_exports = []
foreach name : [
  'malloc', 'free', 'dw_action_do', 'dw_viewer_end', 'dw_viewer_notice',
  'dw_input_key', 'dw_input_leave', 'dw_input_move', 'dw_input_press', 'dw_input_release',
  'dw_input_wheel',
  'page_begin_picture', 'page_create', 'page_draw', 'page_image_room', 'page_show_picture',
  'page_set_camera', 'stream_pause', 'stream_seek',
  'stream_acknowledge', 'stream_back_off_ms', 'stream_begin', 'stream_choose', 'stream_feed',
  'stream_may_retry', 'stream_check_liveness', 'stream_dial', 'stream_problem', 'stream_prove', 'stream_tilt',
  'stream_choose_profile', 'stream_fail', 'stream_open', 'stream_set_codecs', 'stream_set_output',
  'stream_set_mount', 'stream_want_key',
  'workers_help', '__stack_pointer',
]
  wasm_exports += '-Wl,--export=' + name
endforeach

# With the stack first in memory, an overflow traps.
wasm_link += ['-Wl,--stack-first', '-Wl,-z,stack-size=1048576',
              '-Wl,--allow-undefined-file=' + meson.current_source_dir() / 'wasm/imports.txt']
wasm = custom_target(
  output: 'depthwire.wasm', input: [wasm_decoders, wasm_viewer], depend_files: 'wasm/imports.txt',
  command: [clang, wasm_link, wasm_exports, '@INPUT@', '-o', '@OUTPUT@'],
)

package_scripts = files(
  '../js/camera.js', '../js/color.js', '../js/connection.js', '../js/depthwire.js',
  '../js/frames.js', '../js/link.js', '../js/outbox.js', '../js/thread.js', '../js/wasm.js',
  '../js/worker.js',
)
web_assets = [custom_target(
  output: 'assets.c',
  input: [wasm, package_scripts, 'gpu.js', 'icon.svg', 'index.html', 'input.js', 'labels.js',
          'page.css', 'page.js', 'session.js'],
  command: [find_program('assets.py'), '@OUTPUT@', '@INPUT@'],
)]
