acl: [employees]
category: Internal
