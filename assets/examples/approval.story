# Three requests under approval.toml, over the Easter holidays. Play it in this folder:
#
#   waitdeck --config approval.toml simulate approval.story --zone Europe/London
#
# approval.expected holds the output.

2027-03-24 10:00  record set REQ-1 approval=requested
+5m               record set REQ-2 approval=requested
+5m               record set REQ-3 approval=requested

# The first is approved in time, and the second is withdrawn after one reminder.
2027-03-25 09:30  record set REQ-1 approval=approved
2027-03-30 11:00  record set REQ-2 approval=withdrawn

# Nobody answers the third. After three reminders, an operator decides.
+1w               workflow list
+10m              workflow choose 3 reject --reason "no answer from the approver"
