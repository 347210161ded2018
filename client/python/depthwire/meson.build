# Under /usr/local, Meson's own choice on Debian is a folder that Python does not search.
searched = run_command(python, '-c', 'import site; print(*site.getsitepackages())', check: true)
place = {'subdir': 'depthwire'}
foreach folder : searched.stdout().split()
  if with_command and folder.startswith(get_option('prefix') / 'lib')
    place = {'install_dir': folder / 'depthwire'}
    break
  endif
endforeach

# The module carries the library, so that a wheel needs no other part of depthwire.
python.extension_module(
  '_native',
  '../native/arrays.c', '../native/fields.c', '../native/module.c', '../native/pixels.c',
  '../native/reader.c', '../native/sink.c', '../native/source.c',
  dependencies: [server, python.dependency(include_type: 'system')],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / '../native/exports.map',
  link_depends: '../native/exports.map',
  install: true, kwargs: place,
)

package = ['__init__.py', '_calls.py', '_inputs.py', 'frames.py', 'numcodecs.py', 'sink.py',
           '_native.pyi', '_signals.py', 'codec.py', 'description.py', 'errors.py', 'frame.py',
           'py.typed', '_open.py', '_reader.py', 'rig.py', 'source.py']
if place.has_key('install_dir')
  install_data(package, kwargs: place)
else
  python.install_sources(package, pure: false, kwargs: place)
endif

# With these copies, PYTHONPATH=BUILD/client/python imports the package uninstalled.
cp = find_program('cp')
foreach name : package
  custom_target(input: name, output: name, command: [cp, '@INPUT@', '@OUTPUT@'],
                build_by_default: true)
endforeach
