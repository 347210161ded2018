# The module carries the library, so that a wheel needs no other part of depthwire.
python.extension_module(
  '_native',
  '../native/arrays.c', '../native/module.c', '../native/pixels.c', '../native/source.c',
  dependencies: [client, python.dependency(include_type: 'system')],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / '../native/exports.map',
  link_depends: '../native/exports.map',
  install: true, subdir: 'depthwire',
)

package = ['__init__.py', '_native.pyi', 'codec.py', 'description.py', 'errors.py', 'frame.py',
           'py.typed', 'source.py']
python.install_sources(package, subdir: 'depthwire', pure: false)

# With these copies, PYTHONPATH=BUILD/client/python imports the package uninstalled.
cp = find_program('cp')
foreach name : package
  custom_target(input: name, output: name, command: [cp, '@INPUT@', '@OUTPUT@'],
                build_by_default: true)
endforeach
