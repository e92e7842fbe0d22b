# What is installed beside the program and its plugin, and the Debian package.

function(install_compressed source name destination)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    execute_process(COMMAND gzip --best --no-name --stdout ${PROJECT_SOURCE_DIR}/${source}
        OUTPUT_FILE ${PROJECT_BINARY_DIR}/${name}.gz COMMAND_ERROR_IS_FATAL ANY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.gz DESTINATION ${destination})
endfunction()

install(DIRECTORY common/include/readgate TYPE INCLUDE)
install_compressed(packaging/readgate.1 readgate.1 ${CMAKE_INSTALL_MANDIR}/man1)
install_compressed(CHANGELOG.md changelog ${CMAKE_INSTALL_DOCDIR})
install(FILES packaging/readgate.service DESTINATION lib/systemd/system)
install(FILES README.md packaging/copyright TYPE DOC)
install(DIRECTORY docs config TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The readgate project")
set(CPACK_PACKAGE_DESCRIPTION
    "Agents connect with any MySQL client or over MCP, and get bounded, recorded
answers from only the MySQL, MariaDB or SQLite data that they may see.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "passwd, procps, libsqlite3-0 (>= 3.37)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${PROJECT_SOURCE_DIR}/packaging/postinst ${PROJECT_SOURCE_DIR}/packaging/prerm)
include(CPack)
