# The loader looks for thousands of OpenSSL's symbols in every library that comes before it.
libdepthwire = shared_library(
  'depthwire', link_whole: [sink_library, source_library, proto_library, common_library],
  dependencies: [openssl, server],
  version: '1.0.0', install: with_command,
)
subdir('python')

if with_command
  subdir('freenect')
endif
