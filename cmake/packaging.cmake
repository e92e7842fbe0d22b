# What is installed beside the program and its plugin, and the Debian package.

install(DIRECTORY common/include/readgate TYPE INCLUDE)
install(FILES packaging/readgate.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/readgate.service DESTINATION lib/systemd/system)
install(FILES README.md CHANGELOG.md TYPE DOC)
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
