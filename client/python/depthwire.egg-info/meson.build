# Lets numcodecs find the codec by name where pip, which writes its own, did not install the package.
metadata = [
  configure_file(input: 'PKG-INFO.in', output: 'PKG-INFO',
                 configuration: {'version': meson.project_version()}),
  configure_file(input: 'entry_points.txt', output: 'entry_points.txt', copy: true),
]
install_data(metadata, install_dir: place.get('install_dir', python.get_install_dir(pure: false) / 'depthwire') + '.egg-info')
