project(
  'depthwire', 'c',
  version: '0.2.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2', 'b_ndebug=false'],
)

cc = meson.get_compiler('c')
fs = import('fs')
parts = get_option('parts')

# Fused multiply-add only where a kernel asks for it, so that every processor rounds alike.
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-ffp-contract=off', '-Wshadow',
                      '-Wvla', '-Wmissing-prototypes', '-Wformat=2',
                      '-Wno-missing-field-initializers', language: 'c')
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif
includes = include_directories('.', 'include')

# ---- Libraries ----

absent = dependency('', required: false)
system = [dependency('threads'), cc.find_library('m')]
if host_machine.cpu_family() == 'arm'
  system += cc.find_library('atomic') # ARMv6 has no 64-bit atomic instructions
endif
with_library = parts != 'kernels'
with_command = parts == 'all'

lz4 = with_library ? dependency('liblz4') : absent
zstd = with_library ? dependency('libzstd') : absent
deflate = with_library ? dependency('libdeflate') : absent
zlib = with_library ? dependency('zlib') : absent
openssl = with_library ? dependency('openssl', version: '>=3') : absent
jansson = with_library ? dependency('jansson') : absent
yaml = with_library ? dependency('yaml-0.1') : absent
png = with_library ? dependency('libpng') : absent
turbojpeg = with_library ? dependency('libturbojpeg', required: get_option('jpeg')) : absent
tiff = with_library ? dependency('libtiff-4', version: '>=4.5', required: get_option('tiff')) : absent
exr = with_library ? dependency('OpenEXR', version: '>=3.1.5', required: get_option('exr'),
                                include_type: 'system') : absent
vpx = with_library ? dependency('vpx', required: get_option('vp8')) : absent
uv = with_library ? dependency('libuv') : absent
freenect = with_library ? dependency('libfreenect', required: get_option('kinect')) : absent
cyclone = with_library ? dependency('CycloneDDS', version: ['>=0.10', '<0.11'], method: 'pkg-config',
                                    required: get_option('ros2')) : absent
avahi = with_command ? dependency('avahi-client', required: get_option('discovery')) : absent
websockets = with_library ? dependency('libwebsockets', required: get_option('web')) : absent
jxl = with_command ? dependency('libjxl', required: get_option('peers')) : absent
charls = with_command ? dependency('charls', required: get_option('peers')) : absent
apriltag = with_library ? dependency('apriltag', required: get_option('align')) : absent
fftw = with_command ? dependency('fftw3', required: get_option('peers')) : absent

# ---- The layers, each of which uses only those before it ----

custom_target(output: 'layers-checked', command: [find_program('tools/dev/check-layers'), '@OUTPUT@'],
              build_by_default: true, build_always_stale: true)

layer = {'include_directories': includes, 'gnu_symbol_visibility': 'hidden'}
subdir('common')
subdir('tools/bench/transform')
if with_library
  subdir('proto')
  subdir('io')
  subdir('source')
  subdir('sink')
  # The server has the browser viewer built in.
  subdir('client/viewer/scene')
  web_assets = []
  if websockets.found()
    subdir('client/web')
  endif
  if web_assets.length() == 0
    websockets = absent
  endif
  subdir('server')
  subdir('client')
endif
if with_library
  subdir('tools')
  depthwire = executable('depthwire', 'tools/main.c', dependencies: [openssl, tools],
                         install: true)
  subdir('client/viewer')
endif
if with_command
  subdir('examples')
  subdir('packaging')
endif
subdir('tests')

# ---- What was found ----

config = configuration_data()
config.set_quoted('DW_VERSION', meson.project_version())
config.set_quoted('DW_BINDIR', get_option('prefix') / get_option('bindir'))
config.set_quoted('DW_LIBDIR_FROM_BINDIR', run_command(
  'realpath', '-ms', '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / get_option('libdir'), check: true).stdout().strip())
foreach name, library : {
  'TIFF': tiff, 'LZ4': lz4, 'DEFLATE': deflate, 'JPEG': turbojpeg, 'VP8': vpx, 'FREENECT': freenect,
  'ROS2': cyclone, 'EXR': exr,
  'AVAHI': avahi, 'WEB': websockets, 'FFTW': fftw, 'JXL': jxl, 'CHARLS': charls,
}
  config.set10('DW_HAVE_' + name, library.found())
endforeach
if cyclone.found()
  config.set_quoted('DW_CYCLONE_PATH',
                    cyclone.get_variable('libdir') / 'libddsc.so.' + cyclone.version())
endif
if exr.found()
  # Its name and its soname both change with each minor version.
  config.set_quoted('DW_EXR_LIBRARY', run_command(
    'sh', '-c', 'basename "$(realpath "$0")" | cut -d. -f1-3',
    exr.get_variable('libdir') / 'libOpenEXRCore.so', check: true).stdout().strip())
endif
config.set10('DW_HAVE_GPU', with_gpu)
configure_file(output: 'config.h', configuration: config)
