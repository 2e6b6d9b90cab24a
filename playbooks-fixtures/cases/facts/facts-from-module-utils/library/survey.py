from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.site import finish

finish(AnsibleModule(argument_spec={}), colour="red")
