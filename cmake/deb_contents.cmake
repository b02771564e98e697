# CPack runs this on the files that it is about to pack. Debian wants a changelog in its own form,
# keeps that and manual pages compressed, and lets everyone read them, whatever the builder's umask.

set(share "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share")
set(doc "${share}/doc/bregman")
configure_file("${CPACK_BREGMAN_NEWS}" "${doc}/NEWS" COPYONLY)
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${doc}/changelog" "bregman (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * NEWS.gz lists the changes, with their upgrade steps.

 -- ${CPACK_PACKAGE_CONTACT}  ${now}
")

file(GLOB texts "${share}/man/man1/bregman.1" "${doc}/NEWS" "${doc}/changelog")
execute_process(COMMAND gzip -9n ${texts} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND chmod -R go=u-w "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
