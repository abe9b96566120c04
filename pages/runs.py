import streamlit as st

from pages.widgets import session

st.title("Samples")
st.write(session.current().project.name)
