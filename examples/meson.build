foreach name : ['compress', 'nearest']
  executable(name, name + '.c', include_directories: includes, link_with: libdepthwire)
endforeach
