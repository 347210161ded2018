io_sources = [
  'camera_file.c',
  'frame_table.c',
  'image_file.c',
  'image_file/jpeg.c',
  'image_file/png.c',
  'image_file/pnm.c',
  'input_image.c',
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
]

io_uses = [proto, openssl, jansson, png, zlib]
io_library = static_library('io', io_sources, dependencies: io_uses, kwargs: layer)
io = declare_dependency(link_with: io_library, dependencies: io_uses)
