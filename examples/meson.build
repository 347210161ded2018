foreach name : ['compress', 'nearest', 'record']
  executable(name, name + '.c', include_directories: includes, link_with: libdepthwire)
endforeach
