io_sources = [
  'array.c',
  'camera_file.c',
  'device_file.c',
  'frame_table.c',
  'image_file.c',
  'image_file/exr.c',
  'image_file/floats.c',
  'image_file/jpeg.c',
  'image_file/npy.c',
  'image_file/npz.c',
  'image_file/png.c',
  'image_file/pnm.c',
  'image_file/tiff.c',
  'input_image.c',
  'json_reader.c',
  'lens.c',
  'named_option.c',
  'net/address.c',
  'net/channel.c',
  'net/config_folder.c',
  'net/link.c',
  'net/token.c',
  'output_file.c',
  'ros/assembler.c',
  'ros/cdr.c',
  'ros/describer.c',
  'ros/frames.c',
  'ros/images.c',
  'ros/lens.c',
  'ros/messages.c',
  'ros/pairing.c',
  'ros/rvl.c',
  'ros/schemas.c',
  'ros/tf_tree.c',
  'ros/topics.c',
  'ros/transport.c',
  'whole_file.c',
  'yaml_tree.c',
]

io_uses = [proto, openssl, jansson, yaml, png, zlib, zstd,
           tiff.partial_dependency(compile_args: true)]
if cyclone.found()
  # It is loaded when it is used.
  io_sources += ['ros/dds/domain.c', 'ros/dds/library.c', 'ros/dds/node.c', 'ros/dds/settings.c',
                 'ros/dds/type.c']
  io_uses += [cc.find_library('dl'), cyclone.partial_dependency(compile_args: true, includes: true)]
endif
io_library = static_library('io', io_sources, kwargs: layer,
                            dependencies: io_uses + exr.partial_dependency(compile_args: true))
io = declare_dependency(link_with: io_library, dependencies: io_uses)
