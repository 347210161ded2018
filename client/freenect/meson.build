freenect_headers = dependency('libfreenect', required: get_option('stand_in'))
if not freenect_headers.found()
  subdir_done()
endif

stand_in_folder = get_option('libdir') / 'depthwire'
stand_in = shared_library(
  'depthwire-freenect',
  'camera.c', 'context.c', 'controls.c', 'lock.c', 'modes.c', 'pixels.c', 'registration.c',
  'streams.c', 'sync.c',
  dependencies: [sources, freenect_headers.partial_dependency(compile_args: true, includes: true)],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  install: true, install_dir: stand_in_folder,
)

# The one library answers to each name by which a program may ask for libfreenect or its wrapper.
ln = find_program('ln')
foreach library : ['libfreenect', 'libfreenect_sync']
  foreach version : ['', '.0', '.0.5']
    name = library + '.so' + version
    custom_target(output: name, depends: stand_in, build_by_default: true,
                  command: [ln, '-sf', 'libdepthwire-freenect.so', '@OUTPUT@'])
    install_symlink(name, pointing_to: 'libdepthwire-freenect.so', install_dir: stand_in_folder)
  endforeach
endforeach
