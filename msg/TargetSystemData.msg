# One outcome of the hub, as in the SA-BSN: the newest reading of each sensor, and the fused risk.
std_msgs/Header header
uint32 seq      # counts from 1; 0 if not counted
float64 trm_batt
float64 ecg_batt
float64 oxi_batt
float64 abps_batt
float64 abpd_batt
float64 glc_batt
float64 trm_risk
float64 ecg_risk
float64 oxi_risk
float64 abps_risk
float64 abpd_risk
float64 glc_risk
float64 trm_data
float64 ecg_data
float64 oxi_data
float64 abps_data
float64 abpd_data
float64 glc_data
float64 patient_status
